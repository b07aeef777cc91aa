apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - disruption-budget.yaml
replicas:
  - name: storefront
    count: 2
configMapGenerator:
  - name: storefront
    behavior: merge
    literals:
      - LOG_LEVEL=warn
