- name: Patch each host once Evacuator has emptied it
  hosts: all
  strategy: free # The hub chooses the order, so no host may wait for another here.
  gather_facts: false
  vars:
    maintenance: kernel
    patch_tasks: patch-debian.yaml
  tasks:
    - name: Check that all hosts can wait at once
      ansible.builtin.assert:
        that: ansible_forks >= ansible_play_hosts_all | length
        fail_msg: Each host that waits takes up a fork. Set --forks to the number of hosts or more.

    - name: Wait until the host is empty
      delegate_to: localhost
      changed_when: false
      ansible.builtin.command:
        argv:
          - kubectl
          - wait
          - node/{{ inventory_hostname }}
          - --for=jsonpath={.metadata.labels.evacuator\.dev/empty}={{ maintenance }}
          - --timeout=24h

    - name: Patch the host
      ansible.builtin.include_tasks: "{{ patch_tasks }}"

    - name: Tell the hub that the host is done
      delegate_to: localhost
      ansible.builtin.command:
        argv:
          - kubectl
          - annotate
          - --overwrite
          - node/{{ inventory_hostname }}
          - evacuator.dev/maintenance-done={{ maintenance }}
