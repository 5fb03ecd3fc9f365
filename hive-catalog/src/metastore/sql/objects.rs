//! Databases, tables and functions.

use super::connection::values;
use super::db::{Db, FOREVER, decode, encode, encode_with_types};
use crate::metastore::{Occupant, Version};
use crate::{Database, Function, Location, Result, Table, TableId, TableName};

impl Db<'_> {
    pub fn database_names(&self, at: Version) -> Result<Vec<String>> {
        self.column("SELECT name FROM #databases WHERE since <= ?1 AND until > ?1 ORDER BY name", &values![at])
    }

    pub fn database(&self, at: Version, name: &str) -> Result<Option<Database>> {
        let sql = "SELECT location, managed_location, body FROM #databases
                   WHERE name = ?2 AND since <= ?1 AND until > ?1";
        let mut found = self.rows(sql, &values![at, name], |row| {
            let (location, managed_location) = (self.location(row, 0)?, self.location(row, 1)?);
            Ok(Database { location, managed_location, ..decode(row, 2)? })
        })?;
        Ok(found.pop())
    }

    pub fn put_database(&self, version: Version, database: &Database) -> Result<()> {
        self.end_database(version, &database.name)?;
        let body = encode(&Database { location: None, managed_location: None, ..database.clone() })?;
        let [location, managed] = [&database.location, &database.managed_location].map(|at| self.store_optional(at));
        self.insert_all("#databases", &[values![&database.name, FOREVER, version, location, managed, body]])
    }

    fn end_database(&self, version: Version, name: &str) -> Result<()> {
        self.execute("UPDATE #databases SET until = ?1 WHERE name = ?2 AND until > ?1", &values![version, name])
    }

    pub fn drop_database(&self, version: Version, name: &str) -> Result<()> {
        self.execute("UPDATE #functions SET until = ?1 WHERE db = ?2 AND until > ?1", &values![version, name])?;
        self.end_database(version, name)
    }

    pub fn table_names(&self, at: Version, database: &str) -> Result<Vec<String>> {
        let sql = "SELECT name FROM #tables WHERE db = ?2 AND since <= ?1 AND until > ?1 ORDER BY name";
        self.column(sql, &values![at, database])
    }

    pub fn table(&self, at: Version, name: &TableName) -> Result<Option<Table>> {
        let sql = "SELECT location, body FROM #tables WHERE db = ?2 AND name = ?3 AND since <= ?1 AND until > ?1";
        let mut found = self.rows(sql, &values![at, &name.database, &name.name], |row| {
            Ok(Table { location: self.location(row, 0)?, ..decode(row, 1)? })
        })?;
        Ok(found.pop())
    }

    pub fn put_table(&self, version: Version, table: &Table) -> Result<()> {
        self.end_table(version, table.id)?;
        let body = encode_with_types(&Table { location: None, ..table.clone() })?;
        let (TableName { database, name }, location) = (&table.name, self.store_optional(&table.location));
        self.insert_all("#tables", &[values![table.id.0, database, name, FOREVER, version, location, body]])
    }

    fn end_table(&self, version: Version, table: TableId) -> Result<()> {
        self.execute("UPDATE #tables SET until = ?1 WHERE id = ?2 AND until > ?1", &values![version, table.0])
    }

    pub fn drop_table(&self, version: Version, table: TableId) -> Result<()> {
        let sql = "UPDATE #partitions SET until = ?1 WHERE table_id = ?2 AND until > ?1";
        self.execute(sql, &values![version, table.0])?;
        self.execute("DELETE FROM #write_ids WHERE table_id = ?", &values![table.0])?;
        self.end_table(version, table)
    }

    pub fn functions(&self, at: Version, database: &str) -> Result<Vec<Function>> {
        let sql = "SELECT body FROM #functions WHERE db = ?2 AND since <= ?1 AND until > ?1 ORDER BY name";
        self.rows(sql, &values![at, database], |row| decode(row, 0))
    }

    pub fn put_function(&self, version: Version, function: &Function) -> Result<()> {
        let Function { database, name, .. } = function;
        self.drop_function(version, database, name)?;
        self.insert_all("#functions", &[values![database, name, FOREVER, version, encode(function)?]])
    }

    pub fn drop_function(&self, version: Version, database: &str, name: &str) -> Result<()> {
        let sql = "UPDATE #functions SET until = ?1 WHERE db = ?2 AND name = ?3 AND until > ?1";
        self.execute(sql, &values![version, database, name])
    }

    pub fn occupants(&self, directory: &Location) -> Result<Vec<Occupant>> {
        // The plus signs keep a planner from choosing an index on `until`, which every live row shares.
        let sql = "
            SELECT location, db, id, name, NULL FROM #tables
            WHERE +until = ?4 AND (location = ?1 OR location >= ?2 AND location < ?3)
            UNION ALL SELECT p.location, t.db, t.id, t.name, p.name FROM #partitions p CROSS JOIN #tables t
            WHERE t.id = p.table_id AND t.until = ?4
            AND +p.until = ?4 AND (p.location = ?1 OR p.location >= ?2 AND p.location < ?3)
            UNION ALL SELECT location, name, NULL, NULL, NULL FROM #databases
            WHERE until = ?4 AND (location = ?1 OR location >= ?2 AND location < ?3)
            UNION ALL SELECT managed_location, name, NULL, NULL, NULL FROM #databases
            WHERE until = ?4 AND (managed_location = ?1 OR managed_location >= ?2 AND managed_location < ?3)";
        let [exact, low, high] = self.span(directory);
        let mut found = self.rows(sql, &values![exact, low, high, FOREVER], |row| {
            let table = row.get::<Option<i64>>(2)?.map(TableId).zip(row.get(3)?);
            Ok(Occupant { location: self.restore(row.get(0)?), database: row.get(1)?, table, partition: row.get(4)? })
        })?;
        found.sort_by_key(|occupant| (occupant.table.is_some(), occupant.partition.is_some()));
        Ok(found)
    }

    pub fn forget_objects(&self, before: Version) -> Result<()> {
        let forget = |table| self.execute(&format!("DELETE FROM {table} WHERE until <= ?"), &values![before]);
        ["#databases", "#functions", "#tables"].into_iter().try_for_each(forget)
    }
}
