//! Every test of the product from outside, in one program so that it is linked once.

mod boards;
mod budgets;
mod checked;
mod choices;
mod delivery;
mod fft;
mod format;
mod frozen;
mod heads;
mod integration;
mod layout;
mod library;
mod manual;
mod mistakes;
mod outputs;
mod parity;
mod readers;
mod report;
mod reproduce;
mod shards;
mod signals;
mod tables;
mod training;
mod trunks;
mod vision;
mod warnings;
