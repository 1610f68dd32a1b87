# Runs the realm on Kubernetes with Agones. docs/travel.md says what to make first.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: realm-service
spec:
  serviceName: realm-service
  replicas: 1
  selector: { matchLabels: { app: realm-service } }
  template:
    metadata: { labels: { app: realm-service } }
    spec:
      containers:
        - name: service
          image: realm
          imagePullPolicy: IfNotPresent
          args: [service, --database=/data/realm.sqlite, "--listen=0.0.0.0:8080"]
          envFrom: [{ secretRef: { name: realm } }]
          readinessProbe: { tcpSocket: { port: 8080 } }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 1Gi } }
---
apiVersion: v1
kind: Service
metadata:
  name: realm-service
spec:
  selector: { app: realm-service }
  ports: [{ port: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: realm-lobby
spec:
  replicas: 1
  selector: { matchLabels: { app: realm-lobby } }
  template:
    metadata: { labels: { app: realm-lobby } }
    spec:
      containers:
        - name: lobby
          image: realm
          imagePullPolicy: IfNotPresent
          args:
            - lobby
            - --listen=4770
            - --identity=/identity/lobby.key
            - --service=http://realm-service:8080
            - --allocator=http://agones-allocator.agones-system:443
            - --namespace=$(NAMESPACE)
          env: [{ name: NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }]
          envFrom: [{ secretRef: { name: realm } }]
          volumeMounts: [{ name: identity, mountPath: /identity, readOnly: true }]
      volumes: [{ name: identity, secret: { secretName: realm-identity, defaultMode: 256 } }]
---
apiVersion: v1
kind: Service
metadata:
  name: realm-lobby
spec:
  type: LoadBalancer
  selector: { app: realm-lobby }
  ports: [{ port: 4770, protocol: UDP }]
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: realm-north
spec:
  # A world runs in one process. A second would take it over from the first.
  replicas: 1
  strategy: { type: Recreate }
  template:
    spec:
      ports: [{ name: game, portPolicy: Dynamic, protocol: UDP, containerPort: 4770 }]
      health: { initialDelaySeconds: 30, periodSeconds: 5, failureThreshold: 3 }
      template:
        spec:
          containers:
            - name: world
              image: realm
              imagePullPolicy: IfNotPresent
              args: [world, north, --listen=4770, "--service=http://realm-service:8080", "--lobby=$(REALM_LOBBY)"]
              envFrom: [{ secretRef: { name: realm } }]
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: realm-south
spec:
  # A world runs in one process. A second would take it over from the first.
  replicas: 1
  strategy: { type: Recreate }
  template:
    spec:
      ports: [{ name: game, portPolicy: Dynamic, protocol: UDP, containerPort: 4770 }]
      health: { initialDelaySeconds: 30, periodSeconds: 5, failureThreshold: 3 }
      template:
        spec:
          containers:
            - name: world
              image: realm
              imagePullPolicy: IfNotPresent
              args: [world, south, --listen=4770, "--service=http://realm-service:8080", "--lobby=$(REALM_LOBBY)"]
              envFrom: [{ secretRef: { name: realm } }]
