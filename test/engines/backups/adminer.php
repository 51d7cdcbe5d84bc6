<?php
// Prints Adminer's export of a database, as if root had sent its form: php adminer.php SOCKET DATABASE
[, $socket, $database] = $argv;

function adminer_object() {
  return new class extends Adminer {
    function login($user, $password) { return true; }
  };
}

session_start(['save_path' => '/dev/shm', 'use_cookies' => false]);
$_SESSION = ['token' => 1, 'pwds' => ['server' => ["localhost:$socket" => ['root' => '']]]];
$_GET = ['server' => "localhost:$socket", 'username' => 'root', 'db' => $database, 'dump' => ''];
$_POST = [
  'token' => '1:0', 'output' => 'text', 'format' => 'sql', 'table_style' => 'DROP+CREATE', 'data_style' => 'INSERT',
  'tables' => ['customers', 'orders'], 'data' => ['customers', 'orders'],
];
chdir('/usr/share/adminer/adminer');
require 'index.php';
