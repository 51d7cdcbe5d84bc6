apiVersion: v2
name: restoreproof-worker
description: A Restoreproof worker, which restores backups in Jobs in a namespace of their own.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
