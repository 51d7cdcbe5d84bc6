apiVersion: v2
name: restoreproof
description: Restoreproof's control plane, with the scheduler, the reporter, Redis and your plans.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
