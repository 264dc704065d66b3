# Eight one-GPU spot workers on AWS, for Ray's cluster launcher. Not tried on a cloud.
# From the root of a clone, with ray[default] and boto3 installed:
#
#   export RAY_AUTH_MODE=token && ray get-auth-token --generate
#   ray up examples/cluster/aws.yaml
#   ray exec examples/cluster/aws.yaml --tmux \
#       "hideseek train full --out /home/ray/runs/full --workers 8 --address auto --minutes 60"
#   ray rsync-down examples/cluster/aws.yaml /home/ray/runs/full runs/
#   ray down examples/cluster/aws.yaml
#
# Ray's default security group opens only SSH to the outside.
cluster_name: hideseek
max_workers: 8
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-gpu
  container_name: hideseek

head_node_type: head
available_node_types:
  head: # Holds the run folder, so it is not a spot instance. It runs no worker.
    resources: { CPU: 0 }
    node_config:
      InstanceType: m6i.xlarge
      BlockDeviceMappings: &disk
        - { DeviceName: /dev/sda1, Ebs: { VolumeSize: 150 } }
  learner:
    min_workers: 0
    max_workers: 8
    resources: { CPU: 4, GPU: 1 }
    node_config:
      InstanceType: g6e.xlarge
      InstanceMarketOptions: { MarketType: spot }
      BlockDeviceMappings: *disk

file_mounts:
  /home/ray/hideseek: .
rsync_filter: [.gitignore]
rsync_exclude: ["**/.git"]

setup_commands:
  - pip install "/home/ray/hideseek[cuda]"

head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --disable-usage-stats --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
