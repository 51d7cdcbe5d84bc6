// The tools that write a database as SQL. Many translate their labels, so no pattern counts on one where it can help it.

export type Dialect = 'mysql' | 'postgres' | 'sqlite';

export interface ClosingMark {
  /** The line that the tool writes after the last table. */
  line: RegExp;
  /** For a tool that writes it only with some settings or in some versions: the line at the start that shows so. */
  promisedBy?: RegExp;
}

export interface Exporter {
  name: string;
  dialect: Dialect;
  /** A line before the first table. */
  header: RegExp;
  /** What tells the dialects apart, for a tool that has one header for all. */
  sign?: RegExp;
  /** Captures the dumped server's version, with its product's name where the header has that. */
  server?: RegExp;
  /** Captures the dumped database's name from one line of the header. */
  database?: RegExp;
  /** Where several are promised, the last promise counts. */
  closingMarks: ClosingMark[];
  /** Other dumps lie between its header and its closing mark. */
  encloses?: boolean;
  /** Its header is a setting that other tools write after their own. */
  isAnonymous?: boolean;
}

const savesSettings = /^\/\*!40101 SET @OLD_CHARACTER_SET_CLIENT=/m;
const restoresSettings: ClosingMark = { line: /=@OLD_CHARACTER_SET_CLIENT/, promisedBy: savesSettings };

const adminer = {
  name: 'Adminer',
  server: /^-- Adminer\w* \S+ (.*) dump/m,
  closingMarks: [{ line: /^-- \d{4}-\d\d-\d\d \d\d:\d\d:\d\d/ }],
};

const navicat = {
  name: 'Navicat',
  header: /^ ?Navicat .*(Data Transfer|Dump SQL)\s*$/m,
  server: /^ ?Source Server Version +: (.*)/m,
};

/** Its backups run mysqldump or pg_dump. This is the SQL that it generates by itself, which names no server. */
const dbeaver = { name: 'DBeaver', header: /^-- \S+\.\S+ definition\s*$/m, closingMarks: [] };

const wordPressDatabase = /^# Database: `(.+)`/;

export const exporters: Exporter[] = [
  {
    name: 'mysqldump',
    dialect: 'mysql',
    header: /^-- (MySQL|MariaDB) dump \d/m,
    server: /^-- Server version\s+(\S+)/m,
    database: /^-- Host: .*Database: (.+)/,
    closingMarks: [{ line: /^-- Dump completed/ }],
  },
  {
    name: 'phpMyAdmin',
    dialect: 'mysql',
    header: /^-- phpMyAdmin SQL Dump/m,
    server: /(\d+\.\d+\.\d+.*)\r?\n-- .*PHP/,
    database: /^-- [^`]*(?::|\xef\xbc\x9a) ?`(.+)`$/,
    closingMarks: [{ line: /^COMMIT;/, promisedBy: /^START TRANSACTION;/ }, restoresSettings],
  },
  { ...adminer, dialect: 'mysql', header: /^-- Adminer\w* \S+ (MySQL|MariaDB) .*dump/m },
  {
    name: 'HeidiSQL',
    dialect: 'mysql',
    header: /^-- .{0,30}HeidiSQL.{0,30}: +\d+\.\d/m,
    server: /^-- .*?\s(\d+\.\d+\.\d+\S* - .*)/m,
    sign: savesSettings,
    closingMarks: [restoresSettings],
  },
  {
    ...navicat,
    dialect: 'mysql',
    sign: /^ ?(Source|Target) Server Type +: (MySQL|MariaDB)/im,
    database: /^ ?Source (?:Schema|Database) +: (.+)/,
    closingMarks: [{ line: /^SET FOREIGN_KEY_CHECKS = 1;/, promisedBy: /^SET FOREIGN_KEY_CHECKS = 0;/ }],
  },
  {
    name: 'Sequel Ace',
    dialect: 'mysql',
    header: /^# Sequel (Ace|Pro) SQL dump/m,
    server: /^# .*\(((?:MySQL|MariaDB) \d.*)\)/m,
    database: /^# Database: (.+)/,
    closingMarks: [restoresSettings],
  },
  { ...dbeaver, dialect: 'mysql', sign: /^CREATE TABLE `/m },
  {
    name: 'UpdraftPlus or WP-DB-Backup',
    dialect: 'mysql',
    header: /^# WordPress MySQL database backup/m,
    server: /^# WordPress Version: .*, ((?:MySQL|MariaDB) \S+)/m,
    database: wordPressDatabase,
    closingMarks: [restoresSettings],
  },
  {
    name: 'WP Migrate',
    dialect: 'mysql',
    header: /^# WordPress MySQL database migration/m,
    database: wordPressDatabase,
    // It is the only mark, and the few ALTER TABLE statements that may follow it hold no rows.
    closingMarks: [{ line: /^# Add constraints back in/, promisedBy: /^# Delete any existing table/ }],
  },
  {
    name: 'BackWPup',
    dialect: 'mysql',
    header: /^-- (Backup|Dumped) with BackWPup ver/m,
    database: /^-- Database Name: (.+)/,
    closingMarks: [restoresSettings],
  },
  {
    name: 'Duplicator',
    dialect: 'mysql',
    header: /^\/\* DUPLICATOR.* MYSQL SCRIPT CREATED ON/m,
    closingMarks: [{ line: /^\/\* DUPLICATOR_MYSQLDUMP_EOF \*\// }],
  },
  {
    name: 'All-in-One WP Migration',
    dialect: 'mysql',
    header: /^-- All-in-One WP Migration SQL Dump/m,
    database: /^-- Database: (.+)/,
    closingMarks: [],
  },
  {
    name: 'mysqldump --skip-comments',
    dialect: 'mysql',
    header: savesSettings,
    server: /^-- Server version:?\s+(\S+)/m,
    closingMarks: [{ line: restoresSettings.line }],
    isAnonymous: true,
  },
  {
    name: 'mariadb-dump',
    dialect: 'mysql',
    header: /^\/\*M?!999999\\- enable the sandbox mode \*\//m,
    closingMarks: [restoresSettings],
    isAnonymous: true,
  },

  {
    name: 'pg_dumpall',
    dialect: 'postgres',
    header: /^-- PostgreSQL database cluster dump\r?$/m,
    closingMarks: [{ line: /^-- PostgreSQL database cluster dump complete$/ }],
    encloses: true,
  },
  {
    name: 'pg_dump',
    dialect: 'postgres',
    header: /^-- PostgreSQL database dump\r?$/m,
    closingMarks: [{ line: /^-- PostgreSQL database dump complete$/ }],
  },
  { ...adminer, dialect: 'postgres', header: /^-- Adminer\w* \S+ PostgreSQL .*dump/m },
  {
    ...navicat,
    dialect: 'postgres',
    sign: /^ ?Target Server Type +: (PostgreSQL|PGSQL)/im,
    closingMarks: [],
  },
  { ...dbeaver, dialect: 'postgres', sign: /^-- Drop table\s+-- DROP TABLE /m },

  {
    name: 'sqlite3',
    dialect: 'sqlite',
    header: /^PRAGMA foreign_keys=OFF;/,
    closingMarks: [{ line: /^COMMIT;$/ }],
  },
  {
    ...adminer,
    dialect: 'sqlite',
    header: /^-- Adminer\w* \S+ SQLite .*dump/m,
    // Adminer 4 asks the database for the time, with a function that SQLite lacks.
    closingMarks: [{ line: /^--( \d{4}-\d\d-\d\d .*)?$/ }],
  },
  {
    ...navicat,
    dialect: 'sqlite',
    sign: /^ ?Target Server Type +: SQLite/m,
    closingMarks: [{ line: /^PRAGMA foreign_keys = true;/, promisedBy: /^PRAGMA foreign_keys = false;/ }],
  },
];
