# The names are those of the official Helm chart with global.name=consul, TLS and ACLs.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: snaptool-janitor
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      # It holds up to 14 snapshots.
      storage: 2Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: snaptool-janitor
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A run that fails needs a person, and the next one comes anyway.
      backoffLimit: 0
      activeDeadlineSeconds: 3600
      template:
        metadata:
          labels:
            # The chart's injector passes over pods with this label, so they start while it is down.
            app: consul
            component: snaptool-janitor
        spec:
          serviceAccountName: snaptool
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            runAsUser: 100
            runAsGroup: 1000
            fsGroup: 1000
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: snaptool
              image: snaptool
              args: [janitor, --yes, --state, /state]
              env:
                - {name: CONSUL_HTTP_ADDR, value: "https://consul-server:8501"}
                - {name: CONSUL_CACERT, value: /consul/ca/tls.crt}
                - {name: CONSUL_HTTP_TOKEN_FILE, value: /consul/token/token}
              resources:
                requests: {cpu: 100m, memory: 256Mi}
                limits: {memory: 256Mi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: state, mountPath: /state}
                - {name: ca, mountPath: /consul/ca, readOnly: true}
                - {name: token, mountPath: /consul/token, readOnly: true}
          volumes:
            - name: state
              persistentVolumeClaim: {claimName: snaptool-janitor}
            - name: ca
              secret: {secretName: consul-ca-cert}
            - name: token
              secret: {secretName: snaptool-consul-token}
