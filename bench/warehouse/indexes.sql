CREATE JOIN INDEX trade_by_tier ON trade (m.tier) FROM trade JOIN member m ON member_id = m.id;
CREATE JOIN INDEX trade_by_region ON trade (m.region) FROM trade JOIN member m ON member_id = m.id;
