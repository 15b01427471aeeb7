name: kubevirt-with-kubernetes
description: A virtual machine beside objects of @pulumi/kubernetes, on one cluster and one stack config
runtime: nodejs
main: index.ts
