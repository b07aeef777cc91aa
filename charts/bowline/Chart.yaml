apiVersion: v2
name: bowline
description: Keeps Kubernetes clusters equal to Git
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.28.0-0"
