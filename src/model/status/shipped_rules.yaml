# Rules for widely used kinds, in the format of --rules-file (docs/status-rules.md).
# `failed` holds only states that the controller will not leave until someone acts.

# Kinds whose controller always writes a Ready condition, which is the whole answer.
group: [cert-manager.io, external-secrets.io, karpenter.sh, karpenter.k8s.aws]
kind: [Issuer, ClusterIssuer, ExternalSecret, PushSecret, SecretStore, ClusterSecretStore,
       NodePool, NodeClaim, EC2NodeClass]
current: [{condition: Ready}]
---
group: [operator.knative.dev, serving.knative.dev]
kind: [KnativeEventing, KnativeServing, Service, Configuration, Revision, Route, DomainMapping]
current: [{condition: Ready}]
---
group: rabbitmq.com
kind: [Binding, Exchange, Federation, OperatorPolicy, Permission, Policy, Queue, Shovel,
       TopicPermission, User, Vhost]
current: [{condition: Ready}]
---
group: kafka.strimzi.io
kind: [Kafka, KafkaBridge, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaTopic, KafkaUser]
inProgress:
  - condition: NotReady
  - {field: "status.connectorStatus..state", equals: FAILED}
current: [{condition: Ready}]

--- # Argo
group: argoproj.io
kind: [AnalysisRun, Experiment]
failed: [{field: status.phase, in: [Failed, Error, Inconclusive]}]
current: [{field: status.phase, equals: Successful}]
message: status.message
---
group: argoproj.io
kind: Workflow
failed: [{field: status.phase, in: [Failed, Error]}]
current: [{field: status.phase, equals: Succeeded}]
message: status.message
---
group: argoproj.io
kind: CronWorkflow  # It has no status until it first runs.
failed: [{condition: SpecError}]
inProgress: [{condition: SubmissionError}]
current: exists
---
group: argoproj.io
kind: ApplicationSet
inProgress: [{condition: ErrorOccurred}, {condition: RolloutProgressing}]
current: [{condition: ResourcesUpToDate}]
---
group: argoproj.io
kind: EventBus
current: [{condition: Deployed}, {condition: Configured, optional: true}]
---
group: argoproj.io
kind: Rollout
when: [{field: status.phase}]
failed: [{field: status.phase, equals: Degraded}]
current:
  - {field: status.phase, equals: Healthy}
  - field: metadata.annotations['rollout.argoproj.io/workload-generation']
    sameAs: status.workloadObservedGeneration
    optional: true
message: status.message
---
group: argoproj.io
kind: Rollout  # From a controller that writes no phase.
failed:
  - condition: InvalidSpec
  - {condition: Progressing, status: "False", reason: ProgressDeadlineExceeded}
  - {condition: Progressing, status: "False", reason: RolloutAborted}
inProgress: [{field: "status.pauseConditions[*].reason"}, {field: spec.paused, equals: true}]
current:
  - field: status.currentPodHash
  - {field: spec.replicas, sameAs: status.updatedReplicas, optional: true}
  - {field: status.availableReplicas, atLeast: status.updatedReplicas}
  - {field: status.stableRS, sameAs: status.currentPodHash, optional: true}
  - {field: status.canary.stableRS, sameAs: status.currentPodHash, optional: true}
  - {field: status.blueGreen.activeSelector, sameAs: status.currentPodHash, optional: true}

--- # cert-manager
group: cert-manager.io
kind: Certificate
inProgress: [{condition: Issuing}]
current: [{condition: Ready}]

--- # CloudNativePG
group: postgresql.cnpg.io
kind: Cluster
current:
  - {field: status.phase, equals: Cluster in healthy state}
  - {condition: Ready, optional: true}
message: status.phaseReason

--- # Cluster API. Its v1beta2 sums an object up in Available, and v1beta1 in Ready.
group: cluster.x-k8s.io
kind: [Cluster, Machine, MachineDeployment, MachinePool]
failed: [{field: status.phase, equals: Failed}]
current:
  - {field: status.phase, in: [Provisioned, Running]}
  - {condition: Ready, optional: true}
  - {condition: Available, optional: true}
  - {field: status.updatedReplicas, sameAs: spec.replicas, optional: true}
message: status.failureMessage
---
group: cluster.x-k8s.io
kind: MachineHealthCheck
current:
  - {condition: RemediationAllowed, optional: true}
  - {field: status.expectedMachines, sameAs: status.currentHealthy, optional: true}
---
group: addons.cluster.x-k8s.io
kind: ClusterResourceSet
current: [{condition: ResourcesApplied}]
---
group: controlplane.cluster.x-k8s.io
kind: AWSManagedControlPlane
inProgress: [{condition: EKSControlPlaneUpdating}, {condition: EKSControlPlaneCreating}]
current: [{field: status.ready, equals: true}, {condition: Ready, optional: true}]
message: status.failureMessage

--- # Contour
group: projectcontour.io
kind: HTTPProxy
current: [{condition: Valid, optional: true}, {field: status.currentStatus, equals: valid}]
message: status.description
---
group: projectcontour.io
kind: ExtensionService
current: [{condition: Valid}]

--- # Crossplane
group: ["*.crossplane.io", "*.upbound.io"]
kind: [Composition, CompositionRevision, ControllerConfig, DeploymentRuntimeConfig,
       EnvironmentConfig, "*ProviderConfig", ProviderConfigUsage]
current: exists
---
group: ["*.crossplane.io", "*.upbound.io"]
kind: "*"  # Managed resources.
when: [{field: spec.forProvider}]
current: [{condition: Synced}, {condition: Ready}]
---
group: pkg.crossplane.io
kind: [Provider, Configuration, Function]
current: [{condition: Installed}, {condition: Healthy}]
---
group: pkg.crossplane.io
kind: [ProviderRevision, ConfigurationRevision, FunctionRevision]
current:
  - field: status.conditions[*].type
  - {condition: Healthy, optional: true}
  - {condition: RevisionHealthy, optional: true}
  - {condition: RuntimeHealthy, optional: true}

--- # CSI snapshots
group: snapshot.storage.k8s.io
kind: [VolumeSnapshot, VolumeSnapshotContent]
current: [{field: status.readyToUse, equals: true}]
message: status.error.message

--- # Elastic
group: elasticsearch.k8s.elastic.co
kind: Elasticsearch
failed: [{field: status.phase, equals: Invalid}]
current:
  - {field: status.phase, equals: Ready}
  - {field: status.health, equals: green}
  - {field: status.availableNodes, atLeast: "spec.nodeSets[*].count"}
---
group: "*.k8s.elastic.co"
kind: [Agent, ApmServer, Beat, EnterpriseSearch, Kibana, Logstash]
current: [{field: status.health, equals: green}]

--- # External Secrets
group: external-secrets.io
kind: ClusterExternalSecret
inProgress: [{field: "status.failedNamespaces[*].namespace"}]
current: [{condition: Ready}]

--- # Flagger
group: flagger.app
kind: Canary
# Its phase stays Failed until the next analysis begins, so that cannot end a wait.
current: [{field: status.phase, in: [Initialized, Succeeded]}]
message: status.conditions[?(@.type=="Promoted")].message

--- # Flux
group: source.toolkit.fluxcd.io
kind: HelmRepository
when: [{field: spec.type, equals: oci}]  # Nothing reconciles such a one.
current: [{condition: Ready, optional: true}]
---
group: "*.toolkit.fluxcd.io"
kind: [Bucket, GitRepository, HelmChart, HelmRelease, HelmRepository, ImagePolicy, ImageRepository,
       ImageUpdateAutomation, Kustomization, OCIRepository, Receiver]
current: [{condition: Ready}]

--- # Gateway API
group: gateway.networking.k8s.io
kind: GatewayClass
current: [{condition: Accepted}]
---
group: gateway.networking.k8s.io
kind: Gateway
inProgress: [{condition: Conflicted, of: "status.listeners[*]"}]
current:
  - condition: Accepted
  - condition: Programmed
  - {condition: ResolvedRefs, optional: true}
  - {condition: Accepted, of: "status.listeners[*]", optional: true}
  - {condition: ResolvedRefs, of: "status.listeners[*]", optional: true}
  - {condition: Programmed, of: "status.listeners[*]", optional: true}
---
group: gateway.networking.k8s.io
kind: "*Route"
current:
  - {condition: Accepted, of: "status.parents[*]"}
  - {condition: ResolvedRefs, of: "status.parents[*]", optional: true}
  - {condition: Programmed, of: "status.parents[*]", optional: true}
  - {field: status.parents, atLeast: spec.parentRefs}
---
group: gateway.networking.k8s.io
kind: BackendTLSPolicy
current:
  - {condition: Accepted, of: "status.ancestors[*]"}
  - {condition: ResolvedRefs, of: "status.ancestors[*]", optional: true}

--- # Istio
group: install.istio.io
kind: IstioOperator
current: [{field: status.status, equals: HEALTHY}]
message: status.message

--- # KEDA
group: keda.sh
kind: [ScaledObject, ScaledJob]
inProgress: [{condition: Fallback}]
current: [{condition: Ready}]

--- # KubeVirt
group: kubevirt.io
kind: VirtualMachine
when: [{field: spec.running, equals: false}]
current: [{field: status.printableStatus, equals: Stopped}]
---
group: kubevirt.io
kind: VirtualMachine
when: [{field: spec.runStrategy, equals: Halted}]
current: [{field: status.printableStatus, equals: Stopped}]
---
group: kubevirt.io
kind: VirtualMachine
current: [{condition: Ready}]
message: status.printableStatus
---
group: kubevirt.io
kind: VirtualMachineInstance
failed: [{field: status.phase, equals: Failed}]
current: [{field: status.phase, equals: Running}, {condition: Ready}]
---
group: cdi.kubevirt.io
kind: DataVolume
failed: [{field: status.phase, equals: Failed}]
current: [{field: status.phase, equals: Succeeded}]

--- # Kyverno
group: kyverno.io
kind: [Policy, ClusterPolicy]
when: [{field: status.ready, equals: true}]  # Its older releases.
current: [{condition: Ready, optional: true}]
---
group: kyverno.io
kind: [Policy, ClusterPolicy]
current: [{condition: Ready}]

--- # Operator Lifecycle Manager
group: operators.coreos.com
kind: Subscription
when:  # An upgrade that awaits approval leaves the installed version at work.
  - field: status.installedCSV
  - {condition: InstallPlanPending, reason: RequiresApproval}
inProgress:
  - condition: CatalogSourcesUnhealthy
  - condition: InstallPlanFailed
  - condition: InstallPlanMissing
  - condition: ResolutionFailed
  - condition: BundleUnpackFailed
current: [{field: status.installedCSV}]
---
group: operators.coreos.com
kind: Subscription
inProgress:
  - condition: CatalogSourcesUnhealthy
  - condition: InstallPlanFailed
  - condition: InstallPlanMissing
  - condition: InstallPlanPending
  - condition: ResolutionFailed
  - condition: BundleUnpackFailed
current: [{field: status.state, equals: AtLatestKnown}]

--- # OpenTelemetry
group: opentelemetry.io
kind: OpenTelemetryCollector
when: [{field: spec.mode, equals: sidecar}]  # It has no Pods of its own.
current: exists
---
group: opentelemetry.io
kind: OpenTelemetryCollector
# Once it has a count such as "1/3", the guesses read that.
when: [{field: status.scale.statusReplicas, equals: "", optional: true}]
current: [{field: status.version}]

--- # Prometheus operator
group: monitoring.coreos.com
kind: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
current: [{condition: Available}, {condition: Reconciled, optional: true}]

--- # RabbitMQ
group: rabbitmq.com
kind: RabbitmqCluster
current:
  - {condition: ReconcileSuccess, optional: true}
  - condition: ClusterAvailable
  - condition: AllReplicasReady

--- # Rook
group: ceph.rook.io
kind: CephCluster
current:
  - {field: status.state, in: [Created, Connected], optional: true}
  - {field: status.phase, in: [Ready, Connected], optional: true}
  - {field: status.ceph.health, equals: HEALTH_OK}
message: status.message
---
group: ceph.rook.io
kind: [CephObjectStore, CephBlockPool, CephFilesystem]
current: [{field: status.phase, in: [Ready, Connected]}]

--- # Sealed Secrets
group: bitnami.com
kind: SealedSecret
current: [{condition: Synced}]

--- # Spark
group: sparkoperator.k8s.io
kind: SparkApplication
failed: [{field: status.applicationState.state, equals: FAILED}]
current: [{field: status.applicationState.state, in: [RUNNING, COMPLETED]}]
message: status.applicationState.errorMessage
