//! `tpch-texts DIRECTORY` writes each query template as `N.sql`, and its answer at scale 1 as `N.answer`.

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use tpchgen::q_and_a::QueryAndAnswer;

fn main() -> Result<(), Box<dyn Error>> {
    let directory = PathBuf::from(std::env::args_os().nth(1).ok_or("usage: tpch-texts DIRECTORY")?);
    fs::create_dir_all(&directory)?;
    for number in 1..=22 {
        let texts = QueryAndAnswer::new(number, 1.0)?;
        fs::write(directory.join(format!("{number}.sql")), texts.query())?;
        fs::write(directory.join(format!("{number}.answer")), texts.answer())?;
    }
    Ok(())
}
