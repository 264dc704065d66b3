# Eight one-GPU workers as a KubeRay job. Not tried on a Kubernetes cluster.
# Build and push the Dockerfile beside this, put its name in place of YOUR_IMAGE, then:
#
#   kubectl create secret generic hideseek-ray --from-literal=auth_token=$(openssl rand -hex 32)
#   kubectl apply --filename examples/cluster/kuberay-job.yaml
#
# Only the head mounts the volume: workers need no shared disk.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: hideseek-runs
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: { storage: 10Gi }
---
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: hideseek
spec:
  # A retry, after the head is lost, carries on from the last checkpoint.
  entrypoint: >-
    sh -c 'if [ -d /runs/full/checkpoints ]; then start="--resume /runs/full";
    else start="full --out /runs/full"; fi; hideseek train $start --workers 8 --minutes 60'
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      containers:
        - name: submitter
          image: YOUR_IMAGE
          env: &private
            - { name: RAY_USAGE_STATS_ENABLED, value: "0" }
            - { name: RAY_USAGE_STATS_REPORT_URL, value: "off" }
            - { name: RAY_AUTH_MODE, value: token }
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: { name: hideseek-ray, key: auth_token }
  rayClusterSpec:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: false
    headGroupSpec:
      rayStartParams: { num-cpus: "0" }
      template:
        spec:
          securityContext: { fsGroup: 100 } # The image's user may then write to the volume.
          containers:
            - name: head
              image: YOUR_IMAGE
              env: *private
              resources:
                limits: { cpu: 2, memory: 8Gi }
              volumeMounts:
                - { name: runs, mountPath: /runs }
          volumes:
            - name: runs
              persistentVolumeClaim: { claimName: hideseek-runs }
    workerGroupSpecs:
      - groupName: learners
        replicas: 8
        minReplicas: 8
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: learner
                image: YOUR_IMAGE
                env: *private
                resources:
                  limits: { cpu: 4, memory: 16Gi, nvidia.com/gpu: 1 }
