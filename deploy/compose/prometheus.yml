global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - /etc/prometheus/rules/alerts.yml

scrape_configs:
  - job_name: radialine
    authorization:
      credentials_file: /run/secrets/monitor_key
    static_configs:
      - targets: ["server:8080"]
