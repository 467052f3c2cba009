# Merges the shards of kubernetes-shards.yaml, once that Job is complete. THIS EXAMPLE HAS NOT BEEN RUN ON A CLUSTER.
apiVersion: batch/v1
kind: Job
metadata:
  name: render-merge
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: render
          image: registry.example.com/render:latest
          workingDir: /data
          command: [render, merge, set]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: render-data}
