apiVersion: apps/v1
kind: Deployment
metadata:
  name: rearview-proxy
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: rearview
      app.kubernetes.io/component: proxy
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        runAsGroup: 99
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: proxy
          image: haproxy:3.0
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: NODES_NAME
              value: rearview-nodes.$(POD_NAMESPACE).svc.cluster.local
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8765}
            - {name: status, containerPort: 8404}
          livenessProbe:
            httpGet: {path: /healthz, port: status}
          readinessProbe:
            httpGet: {path: /healthz, port: status}
            # Time to find the nodes.
            initialDelaySeconds: 3
            periodSeconds: 2
          lifecycle:
            # New connections keep coming until every machine has heard that the pod is leaving.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 250m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /usr/local/etc/haproxy, readOnly: true}
      volumes:
        - name: configuration
          configMap: {name: rearview-proxy}
---
# Clients call this one.
apiVersion: v1
kind: Service
metadata:
  name: rearview
spec:
  selector:
    app.kubernetes.io/name: rearview
    app.kubernetes.io/component: proxy
  ports:
    - {name: grpc, port: 50051, appProtocol: kubernetes.io/h2c}
    - {name: http, port: 8765, appProtocol: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rearview-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: rearview
      app.kubernetes.io/component: proxy
