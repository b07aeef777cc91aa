# The controller's image. By default, the name that `cargo xtask image` gives it, which no registry has.
image: ""
imagePullSecret: ""
# All but one stand by.
replicas: 1
# Further controllers, each for the resources whose label sharding.fluxcd.io/key has that value.
shards: []
logLevel: info
watchAllNamespaces: true
clusterDomain: cluster.local
# Further flags for `bowline controller`.
controllerArgs: []
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 2Gi}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
