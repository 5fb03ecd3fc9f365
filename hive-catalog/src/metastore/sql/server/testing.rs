//! Empty catalogs for the tests that need a server.

use super::{Connector, DatabaseUrl, SharedCatalog};

impl SharedCatalog {
    /// In a new database, on the server whose JDBC URL and login are in `TEST_DATABASE_URL`.
    pub fn for_test() -> Self {
        let text = std::env::var("TEST_DATABASE_URL").expect("TEST_DATABASE_URL names a server");
        let mut url = DatabaseUrl::parse(&text, &Default::default()).unwrap();
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        url.connect().unwrap().run(&format!("CREATE DATABASE {name}")).unwrap();
        url.database = name;
        Self::open(&url, &[]).unwrap()
    }
}
