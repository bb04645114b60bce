# All that PInspect asks of a cluster. Bind it to each researcher in the namespace that holds the sandboxes:
#   kubectl create rolebinding pinspect --role pinspect --user NAME
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pinspect
rules:
  # `patch` changes the label that puts a pod under the deny-all policy.
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, patch, delete]
  # kubectl opens the channel with `get` over WebSocket and with `create` over SPDY.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # Policies add up, so PInspect checks that no other one lets a sandbox through.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
