# Mirrors a MySQL database to S3. It needs no volume, because the tables hold its positions. See docs/install.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: aglet
data:
  job.yaml: |
    source:
      type: mysql
      hostname: db1
      username: aglet
      password: ${env:MYSQL_PASSWORD}
      tables: shop.\.*
    sink:
      type: hudi
      path: s3://lake/warehouse
    pipeline:
      aglet.memory: 1gb
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aglet
spec:
  # A second copy would be fenced off, and so gains nothing.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: aglet
  template:
    metadata:
      labels:
        app: aglet
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # It commits on SIGTERM. A kill after that loses only time.
      terminationGracePeriodSeconds: 120
      containers:
        - name: aglet
          image: aglet:0.4.4
          args: [pipeline, /etc/aglet/job.yaml, --http, "0.0.0.0:8080", --log-format, json]
          envFrom:
            # MYSQL_PASSWORD, and AWS's keys unless the pod has a role.
            - secretRef:
                name: aglet
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
          # /healthz also fails for one halted table, which no restart would cure.
          livenessProbe:
            tcpSocket:
              port: http
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
            limits:
              memory: 2Gi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - name: job
              mountPath: /etc/aglet
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: job
          configMap:
            name: aglet
        - name: scratch
          emptyDir: {}
