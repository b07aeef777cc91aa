apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - opening-hours.yaml
  - service.yaml
  - storefront.yaml
configMapGenerator:
  - name: storefront
    literals:
      - LOG_LEVEL=debug
