# etcd, tested through a client written in Python:
#
#   mutiny run examples/python/system.yaml
#   mutiny run examples/python/system.yaml --set reads=serializable    # finds a stale read
name: etcd-python
nodes: 3

settings:
  reads: linearizable

lists:
  peers:
    each: ${name}=http://${ip}:2380
    join: ","

roles:
  - name: server
    ports: [2379]
    contained: true
    command:
      - etcd
      - --name=${name}
      - --data-dir=${dir}/etcd
      - --initial-cluster=${peers}
      - --listen-peer-urls=http://${ip}:2380
      - --initial-advertise-peer-urls=http://${ip}:2380
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://${ip}:2379

client:
  command: [python3, client.py, "${addr}", "${reads}"]
  status: true

workloads: [register]
faults: [partition, crash, pause]
failure-timeout: 1s
