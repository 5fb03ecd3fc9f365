//! What a confined session may not do, tried on files of the test's own.

use datafusion_hive::{Access, ErrorKind, HiveContextExt, HiveOptions};
use futures::TryStreamExt;

use crate::lake::Lake;

#[tokio::test]
async fn a_confined_session_stays_inside_its_roots() {
    let lake = Lake::new();
    let (open, closed) = (lake.path("open"), lake.path("tmp"));
    std::fs::create_dir(&open).unwrap();
    std::fs::write(open.join("rows"), "1\n").unwrap();
    std::fs::write(closed.join("rows"), "2\n").unwrap();
    std::os::unix::fs::symlink(&closed, open.join("link")).unwrap();
    let options = HiveOptions::new()
        .access(Access { roots: Some(vec![open.clone()]), ..Access::confined() })
        .variable("open", open.to_string_lossy())
        .variable("closed", closed.to_string_lossy());
    let session = lake.ctx.hive().unwrap().sibling(options).unwrap();
    let run = async |statement| session.execute(statement).await?.stream().try_collect::<Vec<_>>().await;

    run("CREATE TABLE t (n INT)").await.unwrap();
    run("LOAD DATA LOCAL INPATH '${open}/rows' INTO TABLE t").await.unwrap();
    for statement in [
        "LOAD DATA LOCAL INPATH '${closed}/rows' INTO TABLE t",
        "LOAD DATA LOCAL INPATH '${open}/../tmp/rows' INTO TABLE t",
        "LOAD DATA LOCAL INPATH '${open}/l*/rows' INTO TABLE t",
        "CREATE EXTERNAL TABLE e (n INT) LOCATION '${open}/link'",
        "INSERT OVERWRITE DIRECTORY '${closed}' SELECT * FROM t",
        "dfs -cat ${open}/*/rows",
        "dfs -ls ${hiveconf:hive.metastore.warehouse.dir}/.*",
        "SELECT * FROM t('avro.schema.url'='${closed}/rows')",
        "ADD FILE ${closed}/rows",
        "ADD JAR ${open}/rows",
        "CREATE TEMPORARY FUNCTION f AS 'harbour.Shout'",
        "CREATE FUNCTION f AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper' USING JAR '${open}/rows'",
        "SELECT reflect('java.lang.Math', 'abs', n) FROM t",
        "CREATE VIEW v AS SELECT reflect2(n, 'toString') FROM t",
        "SELECT TRANSFORM (n) USING 'cat' FROM t",
        "SET hive.metastore.warehouse.dir=${closed}",
        "SET fs.default.name=hdfs://127.0.0.1:1",
        "SET fs.s3a.bucket.b.endpoint=http://127.0.0.1:1",
        "dfs -ls hdfs://127.0.0.1:1${open}",
    ] {
        assert_eq!(run(statement).await.map_err(|error| error.kind).err(), Some(ErrorKind::Denied), "{statement}");
    }
    assert_eq!(session.substitute("${env:PATH} ${system:user.dir}").unwrap(), "${env:PATH} ${system:user.dir}");
    assert_eq!(lake.hql("SELECT n FROM t").await, ["1"]);
}
