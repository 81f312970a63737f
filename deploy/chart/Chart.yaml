apiVersion: v2
name: keelson
description: keelson's control loops, with only the rights that they need
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
