# Makes the chart's values.schema.json from what generate.cpp prints.

def closed(properties): {type: "object", additionalProperties: false, properties: properties};
def text: {type: "string"};
def switch: {type: "boolean"};
def strings_by_name: {type: "object", additionalProperties: text};
def name: {type: "string", pattern: "^([a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$", maxLength: 253};
def quantities: {type: "object", additionalProperties: {type: ["string", "number"]}};
def optional(more): closed({enabled: switch, labels: strings_by_name} + more);

(.keys | with_entries(select(.key | startswith("loops.")) | .key |= ltrimstr("loops."))) as $loops
| {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "$comment": "Written by ./dev chart, from scripts/chart/schema.jq.",
    definitions: {secretKey: {type: "string", pattern: "^[-._a-zA-Z0-9]*$"}},
    required: ["loops", "image", "replicas", "monitoring"]
  }
+ closed({
    global: {type: "object"},
    loops: {type: "array", minItems: 1, uniqueItems: true, items: {enum: ($loops | keys)}},
    # The chart writes [http] itself.
    config: closed((.keys | {runtime, election, log} | map_values(closed(.)))
                   + {loops: closed($loops | map_values(closed(.)))}),
    filesSecret: name,
    image: closed({
      repository: {type: "string", pattern: "^([^@ ]*/)?[^:@/ ]+$"},
      tag: {type: "string", pattern: "^([a-zA-Z0-9_][-._a-zA-Z0-9]*)?$"},
      digest: {type: "string", pattern: "^(sha256:[0-9a-f]{64})?$"},
      pullPolicy: {enum: ["", "Always", "IfNotPresent", "Never"]}
    }),
    imagePullSecrets: {type: "array", items: closed({name: name})},
    replicas: {type: "integer", minimum: 0, maximum: 1000},
    resources: closed({requests: quantities, limits: quantities}),
    tolerations: {type: "array", items: closed({
      key: text, operator: {enum: ["Exists", "Equal"]}, value: text,
      effect: {enum: ["", "NoSchedule", "PreferNoSchedule", "NoExecute"]},
      tolerationSeconds: {type: "integer"}
    })},
    nodeSelector: strings_by_name,
    priorityClassName: name,
    monitoring: closed({
      secure: switch,
      certificateSecret: name,
      podMonitor: optional({interval: text, tlsConfig: {type: "object"}}),
      prometheusRule: optional({}),
      dashboard: optional({})
    })
  })
