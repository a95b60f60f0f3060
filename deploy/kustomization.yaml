# It is here, and not in kubernetes/, as kustomize reads no file above its own folder.
#
#   kubectl create namespace rearview
#   kubectl --namespace rearview create secret generic rearview \
#       --from-literal=api-key="$REARVIEW_API_KEY" --from-literal=database-url="$REARVIEW_DATABASE_URL"
#   kubectl apply --kustomize deploy
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: rearview
resources:
  - kubernetes/nodes.yaml
  - kubernetes/proxy.yaml
configMapGenerator:
  - name: rearview-proxy
    files:
      - haproxy.cfg
images:
  # Build the Dockerfile, push it where your cluster can pull from, and name it here.
  - name: rearview
    newName: rearview
    newTag: latest
