# An Indexed Job with a pod per shard. THIS EXAMPLE HAS NOT BEEN RUN ON A CLUSTER.
#
# It needs an image with `render` on the PATH, and a ReadWriteMany volume claim, render-data, that holds job.yaml.
#
#   kubectl apply -f kubernetes-shards.yaml
#   kubectl wait --for=condition=complete --timeout=12h job/render-shards
#   kubectl apply -f kubernetes-merge.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: render-shards
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimit: 16
  # A new pod must not start while the one that it replaces still holds the shard's lock.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: FailJob  # a bad job stays bad
        onExitCodes: {operator: In, values: [2]}
      - action: Ignore  # an evicted pod's successor goes on from its files
        onPodConditions: [{type: DisruptionTarget}]
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: render
          image: registry.example.com/render:latest
          workingDir: /data
          command: [render, job.yaml, --out, set, --shard, auto, --threads, "8"]
          env:
            - {name: RENDER_SHARDS, value: "8"}  # the same as completions
          resources:
            requests: {cpu: 8, memory: 4Gi}
            limits: {nvidia.com/gpu: 1}  # leave out on nodes without GPUs
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: render-data}
