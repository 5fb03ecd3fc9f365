//! Random statements against a simple model, with readers that keep old snapshots.

use rand::prelude::*;

use super::lab::{Contents, Lab, Storage, partitioned, plain, transactional};
use crate::acid::CompactionKind;
use crate::*;

const TABLES: [&str; 3] = ["t", "u", "v"];
const VALUES: [&str; 3] = ["a", "b", "c"];

struct Simulation {
    lab: Lab,
    model: Contents,
    random: StdRng,
    rows_made: usize,
}

impl Simulation {
    fn new_rows(&mut self) -> Vec<String> {
        let numbers = self.rows_made..self.rows_made + self.random.random_range(0..4);
        self.rows_made = numbers.end;
        numbers.map(|number| format!("{}{number}", VALUES.choose(&mut self.random).unwrap())).collect()
    }

    fn is_of(key: &str, table: &Table) -> bool {
        key.split('/').next() == Some(&table.name.name)
    }

    fn write(&mut self, transaction: &Transaction, table: &Table, mode: WriteMode) {
        let (name, rows) = (&table.name.name, self.new_rows());
        let key = |row: &String| if table.is_partitioned() { format!("{name}/p={}", &row[..1]) } else { name.clone() };
        transaction.write(transaction.target(name, mode).unwrap(), &rows).unwrap();
        if mode == WriteMode::Overwrite {
            self.model.extend(rows.iter().map(key).chain([name.clone()]).map(|key| (key, Vec::new())));
        }
        for row in rows {
            let rows = self.model.entry(key(&row)).or_default();
            rows.push(row);
            rows.sort();
        }
    }

    fn create(&mut self, transaction: &Transaction, name: &str) {
        let mut table = if self.random.random() { partitioned(name) } else { plain(name) };
        table.location = self.random.random_ratio(1, 5).then(|| self.lab.abroad.join(&self.rows_made.to_string()));
        self.rows_made += 1;
        transaction.create_table(if self.random.random() { transactional(table) } else { table }).unwrap();
        self.model.insert(name.to_owned(), Vec::new());
    }

    fn step(&mut self) {
        let transaction = self.lab.begin();
        let [name, other] = [0, 0].map(|_| *TABLES.choose(&mut self.random).unwrap());
        let [value, other_value] = [0, 0].map(|_| vec![VALUES.choose(&mut self.random).unwrap().to_string()]);
        let Ok(table) = transaction.named(name) else { return self.create(&transaction, name) };
        let key = |values: &[String]| format!("{name}/p={}", values[0]);
        let has_partition = self.model.contains_key(&key(&value));
        match self.random.random_range(0..14) {
            0..4 => self.write(&transaction, &table, WriteMode::Append),
            4..6 => self.write(&transaction, &table, WriteMode::Overwrite),
            6 => {
                transaction.drop_table(&table, self.random.random()).unwrap();
                self.model.retain(|key, _| !Self::is_of(key, &table));
            }
            7 if name != other => {
                assert_eq!(transaction.rename(name, other).is_ok(), !self.model.contains_key(other));
                if !self.model.contains_key(other) {
                    let moved: Vec<_> = self.model.extract_if(.., |key, _| Self::is_of(key, &table)).collect();
                    self.model.extend(moved.into_iter().map(|(key, rows)| (key.replacen(name, other, 1), rows)));
                }
            }
            8 => {
                transaction.truncate(&table, &PartitionFilter::default(), false).unwrap();
                self.model.iter_mut().filter(|(key, _)| Self::is_of(key, &table)).for_each(|(_, rows)| rows.clear());
            }
            9 if has_partition => {
                let partition = transaction.partition(&table, &value).unwrap();
                transaction.drop_partitions(&table, &[partition], self.random.random()).unwrap();
                self.model.remove(&key(&value));
            }
            10 if has_partition && !self.model.contains_key(&key(&other_value)) => {
                transaction.rename_partition(&table, &value, other_value.clone()).unwrap();
                let rows = self.model.remove(&key(&value)).unwrap();
                self.model.insert(key(&other_value), rows);
            }
            11 if table.acid().is_none() => {
                transaction.alter_table(&table, transactional(table.clone()), Vec::new()).unwrap()
            }
            11 if !table.is_partitioned() => {
                let deleted = Vec::from_iter(self.model.get_mut(name).unwrap().pop());
                transaction.write(transaction.target(name, WriteMode::Delete).unwrap(), &deleted).unwrap();
            }
            _ if table.acid().is_some() && (has_partition || !table.is_partitioned()) => {
                let kind = if self.random.random() { CompactionKind::Major } else { CompactionKind::Minor };
                transaction.compact(name, if has_partition { &value } else { &[] }, kind).unwrap();
            }
            _ => {}
        }
    }
}

#[test]
fn every_snapshot_keeps_matching_the_model_of_its_time() {
    let storages = [[Storage::Local; 6].as_slice(), &[Storage::S3, Storage::S3, Storage::Azure]].concat();
    for (seed, storage) in (0..).zip(storages) {
        let random = StdRng::seed_from_u64(seed);
        let mut simulation = Simulation { lab: Lab::on(storage), model: Contents::new(), random, rows_made: 0 };
        let mut readers = Vec::new();
        for step in 0..100 {
            simulation.step();
            readers.push((simulation.lab.begin(), simulation.model.clone()));
            for (reader, model) in &readers {
                assert_eq!(&reader.contents(), model, "seed {seed}, step {step}");
            }
            if readers.len() > seed as usize % 4 {
                readers.remove(simulation.random.random_range(0..readers.len()));
            }
        }
    }
}
