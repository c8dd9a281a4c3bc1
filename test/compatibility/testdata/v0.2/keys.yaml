keys:
  - {actor: tickets, actions: [Migrate], namespaces: [cluster-acme], publicKey: "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAndS/mYT4Q28B1z5R1Ux3b+VBVUN2EkwuTTAcE62ak7w=\n-----END PUBLIC KEY-----\n"}
