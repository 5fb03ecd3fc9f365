-- An archive is unpacked in a script's directory, and each TRANSFORM of a statement has an id of its own.
ADD ARCHIVE ${data}/greeter.tar.gz;
SELECT TRANSFORM ('pier') USING 'greeter.tar.gz/bin/greet' AS (line);
SELECT count(DISTINCT id) FROM (
  SELECT TRANSFORM ('echo $HIVE_SCRIPT_OPERATOR_ID') USING 'sh' AS (id)
  UNION ALL
  SELECT TRANSFORM ('echo $HIVE_SCRIPT_OPERATOR_ID') USING 'sh' AS (id)
) t;
