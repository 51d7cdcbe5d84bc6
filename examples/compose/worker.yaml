runtime: local
capacity: 2
local:
  directory: /var/lib/restoreproof/workloads
  sources: [/backups]
