# Each server opens the first world on the volume that no other has open.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: boatgame-worlds
spec:
  # Its file locks must hold across nodes, as those of NFS 4 and CephFS do.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: boatgame
spec:
  replicas: 2
  template:
    spec:
      container: boatgame
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 4770
          protocol: TCPUDP
      health:
        initialDelaySeconds: 30
        periodSeconds: 5
        failureThreshold: 3
      # Otherwise Agones forbids every eviction, and draining a node never ends. A server saves on SIGTERM.
      eviction:
        safe: Always
      counters:
        players:
          count: 0
          capacity: 100
      template:
        spec:
          terminationGracePeriodSeconds: 30
          # A volume that many nodes share often ignores fsGroup, so this gives the folder to the image's user.
          # Where root may not do that, as on NFS with root_squash, make the folder by hand.
          initContainers:
            - name: own-the-folder
              image: boatgame:latest
              command: [sh, -c, "install -d -o 10001 -g 10001 /data/worlds || test -d /data/worlds"]
              securityContext: { runAsUser: 0 }
              volumeMounts:
                - { name: worlds, mountPath: /data }
          containers:
            - name: boatgame
              # Push the image, and put its full name here and above.
              image: boatgame:latest
              args: [--worlds, /data/worlds, --max-players, "100", --bots, "8", --metrics, "9770", --log-format, json]
              resources:
                requests: { cpu: 250m, memory: 256Mi }
              volumeMounts:
                - { name: worlds, mountPath: /data }
          volumes:
            - name: worlds
              persistentVolumeClaim:
                claimName: boatgame-worlds
