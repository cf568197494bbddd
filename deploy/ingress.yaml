# For ingress-nginx. Set the host, and apply it in the stack's namespace.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: anchorsmith
  annotations:
    # GRPC, if the fronts have no certificate and ANCHORSMITH_ALLOW_PLAINTEXT is true.
    nginx.ingress.kubernetes.io/backend-protocol: GRPCS
    # The default of 1 MB would refuse uploads. The front has limits of its own.
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
spec:
  ingressClassName: nginx
  tls: [{hosts: [anchors.example.com], secretName: front-tls}]
  rules:
    - host: anchors.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: front, port: {name: grpc}}
