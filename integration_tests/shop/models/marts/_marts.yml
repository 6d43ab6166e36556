models:
  - name: orders
    description: One row per order, with its product's category and its customer's country.
    config:
      tags: [core]
      meta: {owner: sales-data}
    data_tests:
      - pillars.freshness:
          arguments: {timestamp_column: ordered_at, sla: 26 hours}
      - pillars.volume_anomalies:
          name: orders_per_day
          arguments: {timestamp_column: ordered_at, partition_by: [platform], window: 7 days}
    columns:
      - name: amount
        data_tests:
          - pillars.metric_anomalies:
              arguments: {timestamp_column: ordered_at, metrics: [avg]}
      - name: category
        data_tests:
          - pillars.distribution_shift:
              arguments: {timestamp_column: ordered_at}

  - name: customers
    description: One row per customer, with what they have spent so far.
    config:
      tags: [core]
      meta: {owner: sales-data}
    data_tests:
      - pillars.freshness:
          arguments: {timestamp_column: signed_up_at, sla: 30 hours}
    columns:
      - name: email
        data_tests:
          - not_null
          - pillars.matches:
              arguments: {pattern: '^[^@ ]+@[^@ ]+$'}

  - name: payments
    description: One row per captured payment. Finance closes the books on it.
    config:
      tags: [core, finance]
      meta: {owner: finance-data}
    data_tests:
      - pillars.freshness:
          arguments: {timestamp_column: paid_at, sla: 26 hours}
      # Wrong revenue is worse than late revenue, so this check stops the build.
      - pillars.volume_anomalies:
          name: payments_per_day
          arguments: {timestamp_column: paid_at, window: 7 days}
          config: {severity: error}

  - name: daily_revenue
    description: Money taken per day and category.
    config:
      tags: [finance]
      meta: {owner: finance-data}
    data_tests:
      # This also shows that a bad day of payments spoils only that day here.
      - pillars.reconciles:
          name: revenue_adds_up
          arguments:
            to: ref('payments')
            timestamp_column: paid_on
            to_timestamp_column: paid_at
            sum: [revenue]
            to_sum: [amount]
            sum_ratio: 1
    columns:
      - name: revenue
        data_tests: [not_null]

  - name: deliveries
    description: One row per shipped order.
    config:
      meta: {owner: logistics}

  - name: product_costs
    description: What the wholesaler charged for each product on each day.
    config:
      meta: {owner: merchandising}
    columns:
      - name: unit_cost
        data_tests: [not_null]

  - name: product_margins
    description: Sales less cost, per product and day.
    config:
      meta: {owner: merchandising}

  - name: app_funnel
    description: Visits per day to each screen of the phone app.
    config:
      meta: {owner: product-analytics}
    data_tests:
      - pillars.freshness:
          arguments: {timestamp_column: happened_on, sla: 30 hours}
    columns:
      - name: screen
        data_tests:
          - accepted_values:
              arguments:
                values: [home, product, basket, checkout]

  - name: marketing_spend
    description: Advertising cost per day and channel.
    config:
      meta: {owner: marketing}
    data_tests:
      - pillars.reconciles:
          name: spend_adds_up
          arguments:
            to: source('ads', 'spend')
            timestamp_column: spent_on
            sum: [cost]
            to_sum: [cost_cents / 100.0]
            due_after: 31 hours
            sum_ratio: 1
    columns:
      - name: cost
        data_tests: [not_null]

exposures:
  - name: trading_dashboard
    label: Trading dashboard
    description: Revenue, margin and marketing cost, read every morning.
    type: dashboard
    owner: {name: finance-data}
    depends_on:
      - ref('daily_revenue')
      - ref('product_margins')
      - ref('marketing_spend')

  - name: delivery_tracker
    label: Delivery tracker
    description: Tells customer service where a parcel is.
    type: application
    owner: {name: logistics}
    depends_on:
      - ref('deliveries')
