# A Ray cluster on Kubernetes that grows from no workers to ten. See docs/cluster-setup.md.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: swarmstudy
spec:
  rayVersion: "2.61.0" # that of the image
  authOptions:
    mode: token # KubeRay makes one, and keeps it in a Secret of the cluster's name
  enableInTreeAutoscaling: true
  autoscalerOptions:
    idleTimeoutSeconds: 120
  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # it deals and stores trials, and runs none
    template:
      spec:
        containers:
          - name: head
            image: &image registry.example.com/swarmstudy:2.61.0 # built from our Dockerfile
            env: &quiet
              - { name: RAY_USAGE_STATS_ENABLED, value: "0" }
              # A head sends one report even so, unless it has nowhere to go.
              - { name: RAY_USAGE_STATS_REPORT_URL, value: "http://127.0.0.1:9" }
            envFrom:
              # The AWS_ variables for `submit --out s3://...`. Workers need none.
              - secretRef: { name: swarmstudy-s3, optional: true }
            ports:
              - { name: gcs-server, containerPort: 6379 }
              - { name: dashboard, containerPort: 8265 }
              - { name: client, containerPort: 10001 }
            resources:
              requests: &head-size { cpu: "2", memory: 8Gi }
              limits: *head-size
            # KubeRay's own probes may call wget, which the image lacks.
            readinessProbe: &healthy
              httpGet: { path: /api/local_raylet_healthz, port: 52365 }
              timeoutSeconds: 5
              failureThreshold: 30
            livenessProbe: *healthy
  workerGroupSpecs:
    - groupName: workers
      replicas: 0
      minReplicas: 0
      maxReplicas: 10
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: worker
              image: *image
              env: *quiet
              resources:
                requests: &worker-size { cpu: "4", memory: 8Gi }
                limits: *worker-size
              readinessProbe: *healthy
              livenessProbe: *healthy
