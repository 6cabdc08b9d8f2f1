# Mounts the volume of one stopped server. For another, replace each "server-0".
apiVersion: v1
kind: Pod
metadata:
  name: rescue-server-0
  labels:
    # The chart's injector passes over pods with this label, so they start while it is down.
    app: consul
    component: snaptool-rescue
spec:
  serviceAccountName: snaptool
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  securityContext:
    # The chart's servers run as this user. It must be the owner of their files.
    runAsNonRoot: true
    runAsUser: 100
    runAsGroup: 1000
    fsGroup: 1000
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: snaptool
      image: snaptool
      command: [sleep, "86400"]
      workingDir: /work
      env:
        - {name: TMPDIR, value: /work}
      resources:
        requests: {cpu: 500m, memory: 512Mi}
        limits: {memory: 512Mi}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /consul/data}
        - {name: work, mountPath: /work}
  volumes:
    - name: data
      # The chart names it data-NAMESPACE-STATEFULSET-NUMBER.
      persistentVolumeClaim: {claimName: data-consul-consul-server-0}
    - name: work
      emptyDir: {}
