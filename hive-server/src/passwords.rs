//! The password file: a line `user:hash` for each user, with Argon2 hashes.

use std::collections::HashMap;

use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use datafusion_hive::{Error, Result};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::transport::Credentials;

/// The hash of a password, as the password file holds it.
pub fn hash_password(password: &str) -> Result<String> {
    if password.is_empty() {
        return Err(Error::invalid("the password is empty"));
    }
    let salt = SaltString::encode_b64(&rand::random::<[u8; 16]>());
    let hash = salt.and_then(|salt| Ok(Argon2::default().hash_password(password.as_bytes(), &salt)?.to_string()));
    hash.map_err(|cause| Error::invalid(format!("cannot hash the password: {cause}")))
}

pub struct Passwords {
    hashes: HashMap<String, String>,
    /// A quick digest of each password that has passed, since every HTTP request brings it again.
    known: Mutex<HashMap<String, [u8; 32]>>,
    salt: [u8; 16],
    /// One slow hash at a time bounds the memory and the rate of guesses.
    hashing: Mutex<()>,
}

impl Passwords {
    pub fn read(path: &str) -> Result<Self> {
        let text =
            std::fs::read_to_string(path).map_err(|cause| Error::invalid(format!("cannot read {path}: {cause}")))?;
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        let entry = |(line, number): (&str, usize)| match line.split_once(':') {
            Some((user, hash))
                if PasswordHash::new(hash).is_ok_and(|hash| hash.algorithm.as_str().starts_with("argon2")) =>
            {
                Ok((user.to_owned(), hash.to_owned()))
            }
            _ => Err(Error::invalid(format!(
                "{path}:{number}: expected USER:HASH, with a hash from `hive --service password`"
            ))),
        };
        let hashes =
            lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).map(entry).collect::<Result<_>>()?;
        Ok(Self { hashes, known: Mutex::default(), salt: rand::random(), hashing: Mutex::default() })
    }

    pub fn admit(&self, Credentials { user, password }: &Credentials) -> bool {
        let digest: [u8; 32] = Sha256::new().chain_update(self.salt).chain_update(password).finalize().into();
        if self.known.lock().get(user) == Some(&digest) {
            return true;
        }
        // An unknown user takes as long as a wrong password.
        let Some(hash) = self.hashes.get(user).or(self.hashes.values().next()) else { return false };
        let _one_at_a_time = self.hashing.lock();
        let matches =
            PasswordHash::new(hash).and_then(|hash| Argon2::default().verify_password(password.as_bytes(), &hash));
        let is_admitted = matches.is_ok() && self.hashes.contains_key(user);
        if is_admitted {
            self.known.lock().insert(user.clone(), digest);
        }
        is_admitted
    }
}
