# The job that the cron, systemd and Airflow recipes run. They set both variables.
store: /var/lib/pwhist/pwhist.db
jobs:
  orders:
    scope: orders
    evolve: true            # sources may be added without starting a new history
    against: last-passed    # bad data fails until it is mended or accepted
    require_complete: true  # a failed read stores nothing, so a retry reads again
    keep_values: true
    gate:
      learn: true           # fail on what is unusual, once there is enough history
      unique_key: true
      max_changed: 25%      # these limits hold from the second day
      max_added: 25%
      max_removed: 1
    sources:
      orders:
        location: ${ORDERS_EXPORTS}/orders-${DAY}.csv
        key: id
