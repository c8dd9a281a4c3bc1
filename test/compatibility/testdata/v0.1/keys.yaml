keys:
  - {actor: tickets, actions: [Migrate], namespaces: [cluster-acme], publicKey: "-----BEGIN PUBLIC KEY-----\nMCowBQYDK2VwAyEA914XmrY9PUPoaVN4dwRT7IC+iXY/31HOCBfEjOfpTG4=\n-----END PUBLIC KEY-----\n"}
