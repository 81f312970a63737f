# Names and text that are not C++, for `keelson types`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: classes.3d-tools.example.com}
spec:
  group: 3d-tools.example.com
  names: {kind: Class, plural: classes}
  scope: Cluster
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: "*/ static_assert(false);\n#error in a description \\"
        properties:
          plural: {type: string}
          spec:
            type: object
            properties:
              class: {type: string, description: "ends in a backslash \\"}
              namespace: {type: string}
              errno: {type: integer}
              fooBar: {type: boolean}
              foo_bar: {type: boolean}
              foo-bar: {type: boolean}
              2fa: {type: number}
              größe: {x-kubernetes-int-or-string: true}
              'a"b\': {type: string}
              podIPs: {type: array, items: {type: string}}
              mode: {type: string, enum: [fast, Slow]}
              verb: {type: string, enum: [delete, "", a-b]}
              holes: {type: array, items: {type: string, nullable: true}}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
              byName:
                type: object
                additionalProperties: {type: object, properties: {std: {type: integer}}}
