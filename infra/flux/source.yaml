apiVersion: v1
kind: Namespace
metadata:
  name: restoreproof
---
# Beside the releases, so this works where Flux refuses references across namespaces.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: restoreproof
  namespace: restoreproof
spec:
  # Your copy of this repository, at the commit that your image was built from.
  url: https://git.example.com/platform/restoreproof.git
  ref: { tag: v0.1.0 }
  interval: 10m
  sparseCheckout: [infra/helm]
