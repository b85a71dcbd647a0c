#!/usr/bin/env bash
# leak: XPath loses memory at each call of a static method
# report: https://github.com/php/php-src/issues/11347
# conda: php=8.1.13
# cause: zend_make_callable|dom_xpath_ext_function
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.php <<'END'
<?php
class Shop { static function sells(string $item): bool { return true; } }
$document = new DOMDocument;
$document->loadXML('<shop>' . str_repeat('<item name="' . str_repeat('x', 100) . '"/>', 100) . '</shop>');
$path = new DOMXPath($document);
$path->registerNamespace('php', 'http://php.net/xpath');
$path->registerPHPFunctions();
for ($found = $round = 0; $round < 200 * $argv[1]; $round++)
    $found += $path->query('//item[php:function("Shop::sells", string(@name))]')->length;
echo "$found\n";
END
under_test php -d memory_limit=-1 main.php "$1"
