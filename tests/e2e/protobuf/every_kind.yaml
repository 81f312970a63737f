# An object of each kind that a new server does not make by itself, with zeros and awkward text.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: &named
    name: one
    namespace: default
    labels: &labels {app: one}
    annotations: {odd: "<é> & \"\\ \u2028 \x01 😀", empty: ""}
  spec: &pod
    terminationGracePeriodSeconds: 0
    enableServiceLinks: false
    securityContext: {runAsUser: 0, supplementalGroups: [0, 2147483647]}
    tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: -1}]
    volumes:
    - {name: empty, emptyDir: {}}
    - {name: shared, nfs: {server: s, path: /}}
    - {name: all, projected: {}}
    containers:
    - name: c
      image: i
      args: ["", "a<b"]
      env: [{name: A}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]
      envFrom: [{configMapRef: {name: m, optional: false}}]
      resources: {limits: {cpu: 0.5, memory: 1e9}}
      livenessProbe: {httpGet: {port: http}}
      readinessProbe: {tcpSocket: {port: 80}}
- {apiVersion: v1, kind: ConfigMap, metadata: *named, data: {a: ""}, binaryData: {b: "", c: /w==}}
- {apiVersion: v1, kind: Secret, metadata: *named, data: {a: "", b: /w==}, immutable: false}
- {apiVersion: v1, kind: ServiceAccount, metadata: *named, automountServiceAccountToken: false}
- {apiVersion: v1, kind: Service, metadata: *named, spec: {ports: [{port: 80, targetPort: http}]}}
- {apiVersion: v1, kind: Endpoints, metadata: *named, subsets: [{addresses: [{ip: 10.1.1.1}], ports: [{port: 1}]}]}
- {apiVersion: v1, kind: LimitRange, metadata: *named, spec: {limits: []}}
- {apiVersion: v1, kind: Node, metadata: &global {name: one}, spec: {taints: [{key: k, effect: NoSchedule}]}}
- {apiVersion: v1, kind: PodTemplate, metadata: *named, template: &template {metadata: {labels: *labels}, spec: *pod}}
- {apiVersion: v1, kind: ReplicationController, metadata: *named, spec: {replicas: 0, template: *template}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: *named
  spec: &claim {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 1Gi}}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: *global
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /x}}
- {apiVersion: v1, kind: ResourceQuota, metadata: *named, spec: {hard: {count/widgets.example.com: 0}}}
- apiVersion: events.k8s.io/v1
  kind: Event
  metadata: *named
  eventTime: "2026-01-02T03:04:05.000120Z"
  regarding: {namespace: default}
  type: Normal
  action: a
  reason: r
  reportingController: example.com/c
  reportingInstance: i
- {apiVersion: apps/v1, kind: Deployment, metadata: *named, spec: &set {selector: {matchLabels: *labels}, template: *template}}
- {apiVersion: apps/v1, kind: DaemonSet, metadata: *named, spec: *set}
- {apiVersion: apps/v1, kind: ReplicaSet, metadata: *named, spec: *set}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: *named
  spec: {<<: *set, volumeClaimTemplates: [{metadata: {name: data}, spec: *claim}]}
- {apiVersion: apps/v1, kind: ControllerRevision, metadata: *named, revision: 0, data: {b: "<", a: [1.5, null]}}
- apiVersion: batch/v1
  kind: Job
  metadata: *named
  spec: &job {backoffLimit: 0, template: {spec: {<<: *pod, restartPolicy: Never, containers: [{name: c, image: i}]}}}
- {apiVersion: batch/v1, kind: CronJob, metadata: *named, spec: {schedule: "@daily", jobTemplate: {spec: *job}}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: *named
  spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: one}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: *named, spec: {minAvailable: 0, selector: {}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: *named, spec: {podSelector: {}, ingress: [{}]}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: *named
  spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: one, port: {number: 80}}}}]}}]}
- {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: *global, spec: {controller: example.com/c}}
- {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: *named, addressType: IPv4, endpoints: []}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: *global, handler: h}
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: *global, provisioner: example.com/p}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: *global, spec: {tokenRequests: [{audience: ""}]}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: *global, spec: {drivers: []}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: *named, storageClassName: one, capacity: 0}
- {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, metadata: *global, driverName: d, parameters: {a: b}}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: *global
  spec: {attacher: a, nodeName: one, source: {persistentVolumeName: one}}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: *global
  # With no rules, it is never called.
  webhooks: &hooks
  - {name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: "https://127.0.0.1:9"}}
- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: *global, webhooks: *hooks}
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicy
  metadata: *global
  spec:
    matchConstraints: &widgets
      resourceRules: [{apiGroups: [example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE]}]
    validations: [{expression: "1 < 2"}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingAdmissionPolicyBinding
  metadata: *global
  spec: {policyName: one, validationActions: [Warn]}
- apiVersion: admissionregistration.k8s.io/v1beta1
  kind: MutatingAdmissionPolicy
  metadata: *global
  spec:
    matchConstraints: *widgets
    reinvocationPolicy: Never
    mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/a'}]"}}]
- {apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicyBinding, metadata: *global, spec: {policyName: one}}
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: *global, spec: {config: [{opaque: {driver: d.example.com, parameters: {a: 1}}}]}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: *named, spec: {}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: *named, spec: {spec: {}}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: *global
  spec:
    driver: d.example.com
    nodeName: one
    pool: {name: p, generation: 0, resourceSliceCount: 1}
    devices: [{name: d, attributes: {a: {int: 0}, b: {bool: false}}, capacity: {c: {value: 1}}}]
- {apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: *global, spec: {taint: {key: k, effect: NoSchedule}}}
- apiVersion: coordination.k8s.io/v1beta1
  kind: LeaseCandidate
  metadata: *named
  spec: {leaseName: l, binaryVersion: 1.0.0, strategy: example.com/s}
