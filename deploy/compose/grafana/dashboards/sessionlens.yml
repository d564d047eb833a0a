apiVersion: 1
providers:
  - name: SessionLens
    type: file
    options:
      path: /etc/dashboards
