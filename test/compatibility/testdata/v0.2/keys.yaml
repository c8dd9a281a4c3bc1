keys:
  - {actor: tickets, actions: [Migrate], namespaces: [cluster-acme], publicKey: "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEAJVtz08UyG6S4WM1Ysda/DGxiKPcJ6qu0IFVYkjnCsh0=\n-----END PUBLIC KEY-----\n"}
