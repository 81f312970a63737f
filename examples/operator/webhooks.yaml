# Replace WEBHOOK_URL with https://host:port, and CA_BUNDLE with the base64 of the CA's certificate.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: sites.example.com
webhooks:
  - name: default.sites.example.com
    clientConfig: {url: WEBHOOK_URL/default-site, caBundle: CA_BUNDLE}
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], resources: [sites], operations: [CREATE, UPDATE]}
    admissionReviewVersions: [v1]
    sideEffects: None
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: sites.example.com
webhooks:
  - name: check.sites.example.com
    clientConfig: {url: WEBHOOK_URL/check-site, caBundle: CA_BUNDLE}
    rules:
      - {apiGroups: [example.com], apiVersions: [v1], resources: [sites], operations: [CREATE, UPDATE]}
    admissionReviewVersions: [v1]
    sideEffects: None
