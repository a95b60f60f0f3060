apiVersion: apps/v1
kind: Deployment
metadata:
  name: rearview-nodes
spec:
  replicas: 3
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: rearview
      app.kubernetes.io/component: node
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # They would arrive as REARVIEW_ variables, which are settings.
      enableServiceLinks: false
      # Longer than --drain-seconds, so that calls in progress can finish.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: node
          image: rearview
          imagePullPolicy: IfNotPresent
          env:
            - name: REARVIEW_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: rearview, key: database-url}
            - name: REARVIEW_API_KEY
              valueFrom:
                secretKeyRef: {name: rearview, key: api-key}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # The proxy's names. Add your ingress's.
            - name: REARVIEW_ALLOWED_HOSTS
              value: >-
                rearview, rearview.$(POD_NAMESPACE), rearview.$(POD_NAMESPACE).svc,
                rearview.$(POD_NAMESPACE).svc.cluster.local
            - {name: REARVIEW_CACHE_MIB, value: "1024"}
            - {name: REARVIEW_LOG_FORMAT, value: json}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8765}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          # It passes while the database is away, so a failover restarts nothing.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1536Mi, ephemeral-storage: 2Gi}
            limits: {memory: 3Gi}
          # The root stays writable, for a model that is downloaded on first use.
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: cache, mountPath: /data}
      volumes:
        # A pod that outgrows it is replaced by one with an empty cache, and nothing is lost.
        - name: cache
          emptyDir: {sizeLimit: 20Gi}
---
# The proxy finds the nodes by this name.
apiVersion: v1
kind: Service
metadata:
  name: rearview-nodes
spec:
  clusterIP: None
  # The proxy makes its own checks, and needs unready nodes for stale reads.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: rearview
    app.kubernetes.io/component: node
  ports:
    - {name: grpc, port: 50051}
    - {name: http, port: 8765}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rearview-nodes
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: rearview
      app.kubernetes.io/component: node
