- name: Upgrade all packages
  become: true
  ansible.builtin.apt: {update_cache: true, upgrade: dist}

- name: Reboot, and wait for the host
  become: true
  ansible.builtin.reboot:
