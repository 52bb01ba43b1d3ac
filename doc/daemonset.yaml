# Records every node of a Kubernetes cluster, as cephtrace.service does. Make the image with
# `make image`, name it below, and run: kubectl apply -f daemonset.yaml
#
# On each node, /var/log/cephtrace has files of an hour, 2 GiB in all, which outlast the pod.
# Profiles that are put in the node's /etc/cephtrace/profiles are used without a restart.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cephtrace
  # Any namespace that admits hostPID and hostPath will do.
  namespace: rook-ceph
  labels:
    app.kubernetes.io/name: cephtrace
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cephtrace
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cephtrace
    spec:
      hostPID: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      # Storage nodes are often tainted.
      tolerations:
        - operator: Exists
          effect: NoSchedule
      containers:
        - name: cephtrace
          image: registry.example.com/cephtrace:1
          args:
            - record
            - --wait
            - --host-name=$(NODE_NAME)
            - --output=/var/log/cephtrace/$(NODE_NAME).ctrace
            - --rotate-time=1h
            - --max-total=2G
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          # The small request puts it among the first to go if the node's memory runs out. There is
          # no limit on CPU, because a throttled tracer loses hits.
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
            limits:
              memory: 256Mi
          securityContext:
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
              # Before Linux 5.11, add SYS_RESOURCE.
              add:
                - BPF
                - PERFMON
                - SYS_PTRACE
                - DAC_READ_SEARCH
                - CHECKPOINT_RESTORE
                - LEASE
                - SYSLOG
                # For older kernels, kernel clients and TCP figures, and for seccomp to allow bpf.
                - SYS_ADMIN
            seccompProfile:
              type: RuntimeDefault
            # The default policies keep a container from reading the processes of others.
            seLinuxOptions:
              type: spc_t
            # Before Kubernetes 1.30, annotate the pod in place of this:
            #   container.apparmor.security.beta.kubernetes.io/cephtrace: unconfined
            appArmorProfile:
              type: Unconfined
          volumeMounts:
            - name: traces
              mountPath: /var/log/cephtrace
            - name: profiles
              mountPath: /etc/cephtrace/profiles
              readOnly: true
      volumes:
        - name: traces
          hostPath:
            path: /var/log/cephtrace
            type: DirectoryOrCreate
        - name: profiles
          hostPath:
            path: /etc/cephtrace/profiles
            type: DirectoryOrCreate
