# Keeps two empty servers ready. One with players is allocated, and is never scaled away.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: boatgame
spec:
  fleetName: boatgame
  policy:
    type: Buffer
    buffer:
      bufferSize: 2
      minReplicas: 2
      maxReplicas: 20
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 30
