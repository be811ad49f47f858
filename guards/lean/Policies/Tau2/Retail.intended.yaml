# What `lgbench probe` finds in this policy, and the English allows.
- kind: other_record
  rule: retail.authenticated
  by: [find_user_id_by_email, find_user_id_by_name_zip]
  tool: [get_product_details, get_item_details]
  reason: The catalogue belongs to nobody, so whoever has been authenticated may read it.
- kind: unlocked
  rule: retail.gift_card_balance
  by: [cancel_pending_order, modify_pending_order_items, modify_pending_order_payment]
  reason: >-
    These refund to a gift card at once, and it then holds enough. If an order's payment was changed before it
    is cancelled, τ² refunds too much, but the English allows both steps.
